//! The metadata's snapshots and entries, and the quorum's file that holds them. A node must start or refuse to.

use std::io::IoSlice;
use std::path::Path;

use klamm_disk::{Disk, MemoryDisk};
use klamm_metadata::{FormatLevels, Image, Record};
use klamm_quorum::Machine;

use crate::metadata::{DIR, IMAGE, Node, Replay, decide, history};
use crate::tagged;

const SNAPSHOT: u8 = 0;
const ENTRY: u8 = 1;
const FILE: u8 = 2;
const SEALED_FILE: u8 = 3;

const PREAMBLE: usize = 12;
const FRAME_HEADER: usize = 12;

/// Sets the frames' checksums, which a fuzzer would never guess.
fn sealed(file: &[u8]) -> Vec<u8> {
    let (mut file, mut at) = (file.to_vec(), PREAMBLE);
    while let Some((header, rest)) = file.get_mut(at..).and_then(<[u8]>::split_first_chunk_mut::<FRAME_HEADER>)
        && let Some(body) = rest.get(..u32::from_be_bytes(*header.first_chunk().unwrap()) as usize)
    {
        header[4..8].copy_from_slice(&crc32c::crc32c(body).to_be_bytes());
        let of_header = crc32c::crc32c_append(crc32c::crc32c(&header[..8]), &(at as u64).to_be_bytes());
        header[8..].copy_from_slice(&of_header.to_be_bytes());
        at += FRAME_HEADER + body.len();
    }
    file
}

fn check_file(content: &[u8]) {
    let disk = MemoryDisk::new();
    disk.create_dir_all(DIR.as_ref()).unwrap();
    disk.create(&Path::new(DIR).join("quorum.log")).unwrap().write_at(&mut [IoSlice::new(content)], 0).unwrap();
    let _ = klamm_quorum::inspect(&disk, DIR.as_ref(), &mut Replay::default());
    Node::start(&disk).and_then(|mut node| node.run());
}

pub fn check(input: &[u8]) {
    let Some((&tag, rest)) = input.split_first() else { return };
    let decode = |snapshot: &[u8]| Image::decode(snapshot, FormatLevels::default());
    match tag % 4 {
        SNAPSHOT => drop(decode(rest).map(|image| image.partitions().count() + image.encode().len())),
        ENTRY => drop(Replay(IMAGE.clone()).apply(1, rest.to_vec().into())),
        FILE => check_file(rest),
        _ => check_file(&sealed(rest)),
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let (disk, mut image) = (MemoryDisk::new(), Image::default());
    let (mut node, mut seeds) = (Node::start(&disk).unwrap(), vec![tagged(SNAPSHOT, IMAGE.encode())]);
    node.run().unwrap();
    for request in history() {
        let entry = Record::encode_batch(&decide(&mut image, request).records, 1);
        seeds.push(tagged(ENTRY, &entry));
        node.quorum.propose(entry).expect("a quorum of one leads");
        node.run().unwrap();
        let mut file = disk.read(&Path::new(DIR).join("quorum.log")).unwrap().unwrap();
        // Nearly all of the file is zeros, and the last frame may end in some.
        file.truncate(file.iter().rposition(|&byte| byte != 0).unwrap() + FRAME_HEADER);
        seeds.extend([tagged(FILE, &file), tagged(SEALED_FILE, &file)]);
    }
    seeds
}
