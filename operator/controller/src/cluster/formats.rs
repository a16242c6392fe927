//! Finalizes a new format level once nothing else is left to do, and so only when every node runs the wanted image.

use klamm_client::{Error, ErrorCode};
use klamm_plan::formats::{self, Levels};

use super::describe::unreachable;
use super::pass::{Pass, Stepped};

pub async fn step(pass: &mut Pass<'_>) -> Stepped {
    if pass.plan.agenda.headline().is_some() {
        return Ok(None);
    }
    let (_, mut admin) = pass.nodes()?.broker().await.map_err(unreachable)?;
    let Some(found) = admin.format_level().await.map_err(unreachable)? else { return Ok(None) };
    let mut levels = Levels { finalized: found.finalized, supported: found.supported };
    let hold = pass.plan.cluster.format_hold;
    if let Some(level) = levels.next(hold) {
        match admin.finalize_format_level(level).await {
            Ok(()) => {
                levels.finalized = level;
                let note = format!("format level {level} is finalized; an image that lacks it can no longer be run");
                pass.announce("FormatLevelFinalized", &note).await;
            }
            // Such as for a broker that is gone and still registered. The cluster serves all the same.
            Err(Error::Refused(refusal)) if refusal.code == ErrorCode::INVALID_UPDATE_VERSION => {
                pass.plan.warnings.push(formats::held_back(refusal.message.unwrap_or_default()));
            }
            Err(error) => return Err(unreachable(error)),
        }
    }
    pass.plan.warnings.extend(levels.warning(hold));
    pass.findings.levels = Some(levels);
    Ok(None)
}
