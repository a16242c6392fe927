//! Raising the format level.

use klamm_metadata::RefusalKind::{InvalidLevel, UnsupportedFormat};
use klamm_metadata::{FormatError, FormatLevels, Image, Record, RefusalKind, Registration, Request};

use crate::harness::{Cluster, Stop, outcome};

const OLD: FormatLevels = FormatLevels { min: 1, max: 1 };
const NEW: FormatLevels = FormatLevels { min: 1, max: 2 };

fn start(cluster: &mut Cluster, node: i32, formats: FormatLevels) -> Result<(), RefusalKind> {
    let registration = Registration { formats, ..cluster.registration(node, Stop::Unclean) };
    match cluster.ask(Request::Register(registration)) {
        klamm_metadata::Response::Refused(refusal) => Err(refusal.kind),
        _ => Ok(()),
    }
}

fn finalize(cluster: &mut Cluster, level: u32) -> Result<(), RefusalKind> {
    outcome(cluster.ask(Request::FinalizeFormat { level, validate_only: false }))
}

#[test]
fn level_rises_only_when_every_broker_supports_it_and_never_falls() {
    let mut cluster = Cluster::of(0);
    start(&mut cluster, 1, NEW).unwrap();
    start(&mut cluster, 2, OLD).unwrap();
    cluster.fence(&[2]);
    assert_eq!(finalize(&mut cluster, 2), Err(InvalidLevel));

    start(&mut cluster, 2, NEW).unwrap();
    assert_eq!(outcome(cluster.ask(Request::FinalizeFormat { level: 2, validate_only: true })), Ok(()));
    assert_eq!(cluster.image.format_level(), 1);
    assert_eq!(
        [3, 2, 2, 1].map(|level| finalize(&mut cluster, level)),
        [Err(InvalidLevel), Ok(()), Ok(()), Err(InvalidLevel)]
    );
    assert_eq!(cluster.image.format_level(), 2);
    assert_eq!(start(&mut cluster, 2, OLD), Err(UnsupportedFormat));
}

#[test]
fn old_program_reads_what_a_new_one_stores_until_the_level_rises() {
    let mut cluster = Cluster::of(0);
    start(&mut cluster, 1, NEW).unwrap();
    assert_eq!(Image::decode(&cluster.image.encode(), OLD).as_ref(), Ok(&cluster.image));

    finalize(&mut cluster, 2).unwrap();
    let too_new = FormatError::UnknownLevel { level: 2, max: 1 };
    assert_eq!(Image::decode(&cluster.image.encode(), NEW).as_ref(), Ok(&cluster.image));
    assert_eq!(Image::decode(&cluster.image.encode(), OLD), Err(too_new.clone()));
    assert_eq!(Record::decode_batch(&Record::encode_batch(&[], 2), OLD), Err(too_new));
}
