//! Validation, desired objects and the operator's next step.
