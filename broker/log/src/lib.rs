//! Record batches, and the segmented log that stores them.
