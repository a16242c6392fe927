use klamm_auth::{Certificate, JaasEntry, MappingRules, Principal, Resource};
use klamm_types::Timestamp;
use rcgen::{CertificateParams, DistinguishedName, DnType, DnValue, KeyPair, date_time_ymd};

fn certificate(subject: Vec<(DnType, DnValue)>) -> Vec<u8> {
    let mut params = CertificateParams::default();
    params.distinguished_name = DistinguishedName::new();
    subject.into_iter().for_each(|(kind, value)| params.distinguished_name.push(kind, value));
    (params.not_before, params.not_after) = (date_time_ymd(2024, 2, 29), date_time_ymd(2100, 3, 1));
    params.self_signed(&KeyPair::generate().unwrap()).unwrap().der().to_vec()
}

fn subject_of(subject: Vec<(DnType, DnValue)>) -> String {
    Certificate::parse(&certificate(subject)).unwrap().subject
}

#[test]
fn a_subject_is_written_as_java_writes_it() {
    let email = (DnType::CustomDnType(vec![1, 2, 840, 113549, 1, 9, 1]), DnValue::Ia5String("a@b".try_into().unwrap()));
    let parts = vec![(DnType::CountryName, "CH".into()), email, (DnType::CommonName, "Zoë".into())];
    assert_eq!(subject_of(parts), "CN=Zoë,1.2.840.113549.1.9.1=#1603614062,C=CH");
    assert_eq!(subject_of(vec![(DnType::CommonName, DnValue::BmpString("Zoë".try_into().unwrap()))]), "CN=Zoë");
}

#[test]
fn one_attribute_cannot_pass_as_several() {
    for (name, written) in [("a,O=b", r"CN=a\,O\=b"), (" a b ", r"CN=\ a b\ "), ("a+b\\\0", r"CN=a\+b\\\00")] {
        assert_eq!(subject_of(vec![(DnType::CommonName, name.into())]), written);
    }
}

#[test]
fn both_forms_of_time_are_read_and_no_damage_panics() {
    let der = certificate(vec![(DnType::CommonName, "a".into())]);
    let parsed = Certificate::parse(&der).unwrap();
    assert_eq!((parsed.not_before, parsed.not_after), (Timestamp(1_709_164_800_000), Timestamp(4_107_542_400_000)));
    for at in 0..der.len() {
        assert_eq!(Certificate::parse(&der[..at]), None);
        for byte in [0, 0x2d, 0x83, 0xff] {
            Certificate::parse(&[&der[..at], &[byte], &der[at + 1..]].concat());
        }
    }
}

#[test]
fn the_first_mapping_rule_that_matches_all_of_a_subject_names_the_user() {
    let rules = MappingRules::parse(
        r"RULE:^CN=(.*?),OU=Services.*$/$1/L, RULE:CN=(\w+),OU=(\w+)/$1_at_$2/U,RULE:^CN=a\/(b)$/x\/$12$3/,RULE:O=.*/\$1/",
    );
    let rules = rules.unwrap();
    for (subject, name) in [
        ("CN=Billing,OU=Services,O=Example", Some("billing")),
        ("CN=ann,OU=People", Some("ANN_AT_PEOPLE")),
        ("CN=ann,OU=People,O=Example", None),
        ("CN=a/b", Some("x/b2$3")),
        ("O=Example", Some("$1")),
    ] {
        assert_eq!(rules.name_of(subject).as_deref(), name, "{subject}");
    }
    assert_eq!(MappingRules::parse("RULE:x/y/, DEFAULT").unwrap().name_of("CN=a").unwrap(), "CN=a");
    for malformed in ["RULE:a/b", "RULE:a/b/X", "DEFAULTS", "RULE:(/b/", "RULE:a)|(b/c/", "RULE:(?=a)a/b/"] {
        assert!(MappingRules::parse(malformed).is_err(), "{malformed}");
    }
}

#[test]
fn a_jaas_line_is_read_with_javas_quotes_and_escapes() {
    let entry = JaasEntry::parse(r#" a.Module REQUIRED  plain=word user_a = "p;=\"\\w" 'user_b c'='"' ; "#).unwrap();
    let options: Vec<_> = entry.options.iter().map(|(name, value)| format!("{name}|{value}")).collect();
    assert_eq!(
        (entry.module.as_str(), options.join(" ")),
        ("a.Module", r#"plain|word user_a|p;="\w user_b c|""#.into())
    );
    for malformed in ["", "M required", "M a=b;", "M required a;", "M required a=\"b;", "M required; N required;"] {
        assert!(JaasEntry::parse(malformed).is_err(), "{malformed}");
    }
}

#[test]
fn a_jaas_line_may_hold_comments_and_the_octal_escapes_of_a_users_secret() {
    let entry = JaasEntry::parse("M /* a=\"*\" **/ required // b=c\n p=\"//\\0121\\477\\v\\0\"; // end").unwrap();
    assert_eq!(Vec::from_iter(entry.options), [("p".to_owned(), "//\n1'7\x0b\0".to_owned())]);
}

#[test]
fn a_name_cannot_forge_a_line_of_the_log() {
    assert_eq!(format!("{} {}", Principal::user("a\nb"), Resource::Group("c\rd")), r"User:a\nb Group:c\rd");
}
