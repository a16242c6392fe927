//! Files that only their owner can read.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use crate::failure::Failure;

/// So that the settings work from any directory.
pub fn absolute(dir: &Path) -> Result<String, Failure> {
    let unusable = |why: String| Failure::Final(format!("cannot use the directory {}: {why}", dir.display()));
    let path = std::path::absolute(dir).map_err(|error| unusable(error.to_string()))?;
    let text = path.to_str().ok_or_else(|| unusable("its name is not UTF-8".to_owned()))?;
    Ok(text.trim_end_matches('/').to_owned())
}

/// Returns the path. A new file takes the place of an old one, whose mode, readers or link target would get the secret.
pub fn write(dir: &str, name: &str, content: &str) -> Result<String, Failure> {
    let (path, draft) = (format!("{dir}/{name}"), format!("{dir}/.{name}.{}", std::process::id()));
    let write = || -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(dir)?;
        let mut file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&draft)?;
        let moved = file.write_all(content.as_bytes()).and_then(|()| fs::rename(&draft, &path));
        moved.inspect_err(|_| drop(fs::remove_file(&draft)))
    };
    write().map_err(|error| Failure::Final(format!("cannot write {path}: {error}")))?;
    Ok(path)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_secret_goes_neither_through_a_link_nor_into_a_file_that_others_can_read() {
        let root = tempfile::tempdir().unwrap();
        let (dir, public) = (absolute(&root.path().join("a/b/")).unwrap(), root.path().join("public"));
        let mode = |path: &str| fs::symlink_metadata(path).unwrap().permissions().mode() & 0o777;
        let old = write(&dir, "old", "first").unwrap();
        assert_eq!((mode(&dir), mode(&old)), (0o700, 0o600));

        fs::set_permissions(&old, fs::Permissions::from_mode(0o644)).unwrap();
        fs::write(&public, "public").unwrap();
        symlink(&public, format!("{dir}/link")).unwrap();
        for name in ["old", "link"] {
            let path = write(&dir, name, "secret").unwrap();
            assert_eq!((mode(&path), fs::read_to_string(&path).unwrap().as_str()), (0o600, "secret"));
        }
        assert_eq!(fs::read_to_string(&public).unwrap(), "public");
        assert_eq!(fs::read_dir(&dir).unwrap().count(), 2);
    }
}
