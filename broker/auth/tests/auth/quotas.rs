use std::time::{Duration, Instant};

use klamm_auth::quota::{Bucket, Sharers, of_client};
use klamm_metadata::access::{Access, AccessRecord, QuotaEntity, QuotaKind, Quotas, Rate, Who};

fn set(access: &mut Access, (user, client_id): &(Option<Who>, Option<Who>), quotas: Quotas) {
    let entity = QuotaEntity { user: user.clone(), client_id: client_id.clone(), ip: None };
    access.apply(&AccessRecord::QuotasChanged { entity, quotas });
}

#[test]
fn the_most_specific_quota_of_each_kind_applies() {
    let [ann, app] = ["ann", "app"].map(|name| Some(Who::Named(name.to_owned())));
    let any = Some(Who::Default);
    let kafkas_order = [
        (&ann, &app),
        (&ann, &any),
        (&ann, &None),
        (&any, &app),
        (&any, &any),
        (&any, &None),
        (&None, &app),
        (&None, &any),
    ]
    .map(|(user, client_id)| (user.clone(), client_id.clone()));
    let mut access = Access::default();
    for (entity, rank) in kafkas_order.iter().zip(1..) {
        set(&mut access, entity, [(QuotaKind::Produce, Rate::new(rank.into()))].into());
    }
    for (entity, rank) in kafkas_order.iter().zip(1..) {
        let quota = of_client(&access, QuotaKind::Produce, "ann", "app").unwrap();
        let (user, client_id) = (entity.0.as_ref().map(|_| "ann".into()), entity.1.as_ref().map(|_| "app".into()));
        assert_eq!((quota.rate, quota.sharers), (rank.into(), Sharers::Clients { user, client_id }));
        set(&mut access, entity, [(QuotaKind::Fetch, Rate::new(1.0))].into());
    }
    assert_eq!(of_client(&access, QuotaKind::Produce, "ann", "app"), None);
}

#[test]
#[expect(clippy::disallowed_methods, reason = "any instant will do as the start")]
fn a_client_that_waits_off_each_debt_gets_exactly_its_rate() {
    let (start, second) = (Instant::now(), Duration::from_secs(1));
    let mut bucket = Bucket::new(100.0, 2 * second, start);
    let end = (0..48).fold(start, |now, _| now + bucket.take(25.0, now));
    assert_eq!(end - start, 10 * second, "200 were saved up, and 1000 earned");

    let later = end + 3600 * second;
    assert!(bucket.is_full(later));
    assert_eq!(bucket.take(500.0, later), 3 * second, "an hour's rest saves no more than the window");
    bucket.set_rate(600.0, later);
    assert_eq!(bucket.take(0.0, later), second / 2);
    assert_eq!(bucket.take(-300.0, later), Duration::ZERO);
    assert_eq!(Bucket::new(f64::MIN_POSITIVE, second, start).take(1e18, start).as_millis(), i32::MAX as u128);
}
