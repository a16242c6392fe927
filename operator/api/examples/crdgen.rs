//! Rewrites `crds/` and the chart's CRD templates from the Rust types.

use std::error::Error;
use std::fs;
use std::path::Path;

fn main() -> Result<(), Box<dyn Error>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    for (path, text) in klamm_api::crd::files()? {
        let target = root.join(&path);
        fs::create_dir_all(target.parent().unwrap_or(&root))?;
        fs::write(target, text)?;
        println!("wrote {path}");
    }
    Ok(())
}
