//! Kubernetes Events, by which the operator tells what it did to a resource.

use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::api::events::v1::Event;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::api::ObjectMeta;

/// The API server refuses an Event with a longer one.
const MAX_NOTE_BYTES: usize = 1024;
/// Of the resource's name, in that of the Event. With a dot and the time, that stays within 253 characters.
const MAX_STEM: usize = 230;

#[derive(Clone, Copy)]
pub enum Severity {
    Normal,
    Warning,
}

/// Who signs the Events. kube's `Recorder` folds Events of one reason into the first whatever their notes say, and can
/// store none about a resource with a long name.
pub struct Reporter {
    pub controller: String,
    pub instance: String,
}

impl Reporter {
    pub fn event(&self, regarding: ObjectReference, severity: Severity, reason: &str, note: &str) -> Event {
        let (now, name) = (Timestamp::now(), regarding.name.as_deref().unwrap_or_default());
        let stem = name[..name.floor_char_boundary(MAX_STEM)].trim_end_matches(['.', '-']);
        let severity = match severity {
            Severity::Normal => "Normal",
            Severity::Warning => "Warning",
        };
        Event {
            metadata: ObjectMeta { name: Some(format!("{stem}.{:x}", now.as_nanosecond())), ..ObjectMeta::default() },
            type_: Some(severity.to_owned()),
            reason: Some(reason.to_owned()),
            note: Some(note[..note.floor_char_boundary(MAX_NOTE_BYTES)].to_owned()),
            action: Some("Reconcile".to_owned()),
            event_time: Some(MicroTime(now)),
            reporting_controller: Some(self.controller.clone()),
            reporting_instance: Some(self.instance.clone()),
            regarding: Some(regarding),
            ..Event::default()
        }
    }
}
