use serde_json::{Value, json};

use super::Schema;

fn order() -> Schema {
    Schema::new(&json!({
        "type": "object",
        "properties": {
            "note": {"type": "string"},
            "item": {"$ref": "#/$defs/Item"},
            "ship": {"anyOf": [{"$ref": "#/$defs/Ship"}, {"type": "null"}]},
        },
        "required": ["item"],
        "additionalProperties": false,
        "$defs": {
            "Item": {
                "type": "object",
                "properties": {"name": {"type": "string"}, "count": {"type": "integer", "minimum": 1}},
                "required": ["count"],
            },
            "Ship": {
                "type": "object",
                "properties": {"name": {}, "to": {"type": "object", "properties": {"city": {"enum": ["Oslo"]}}}},
            },
        },
    }))
}

fn folded(schema: &Schema, mut value: Value) -> Value {
    schema.fold(&mut value);
    value
}

#[test]
fn a_stray_field_with_one_home_moves_there() {
    for (sent, meant) in [
        (json!({"item": {"name": "a"}, "count": 2}), json!({"item": {"name": "a", "count": 2}})),
        (json!({"count": 2}), json!({"item": {"count": 2}})),
        (json!({"item": {"count": 2}, "count": 2}), json!({"item": {"count": 2}})),
        (json!({"ship": null, "city": "Oslo"}), json!({"ship": {"to": {"city": "Oslo"}}})),
        (json!({"ship": {"city": "Oslo"}}), json!({"ship": {"to": {"city": "Oslo"}}})),
    ] {
        assert_eq!(folded(&order(), sent), meant);
    }
}

#[test]
fn nothing_moves_where_that_would_be_a_guess() {
    for sent in [
        json!({"item": {"count": 1}, "name": "either"}),
        json!({"item": {"count": 1}, "count": 2}),
        json!({"item": "text", "count": 2}),
    ] {
        assert_eq!(folded(&order(), sent.clone()), sent);
    }
    let inner = json!({"properties": {"count": {}}});
    let open = Schema::new(&json!({"properties": {"item": inner}, "additionalProperties": true}));
    assert_eq!(folded(&open, json!({"count": 2})), json!({"count": 2}));
}

#[test]
fn a_fault_names_its_field_and_the_fix() {
    for (sent, told) in [
        (json!({"item": {}}), "Add `item.count`, which is required."),
        (json!({"item": {"count": "2"}}), r#"`item.count` is not of type "integer"."#),
        (json!({"item": {"count": 0}}), "`item.count` is less than the minimum of 1."),
        (
            json!({"item": {"count": 1}, "nte": ""}),
            "`nte` is not a field; the fields there are `item`, `note`, `ship`.",
        ),
    ] {
        assert_eq!(order().check(&sent).unwrap_err(), told);
    }
    assert_eq!(order().check(&json!({"item": {"count": 1}, "ship": null})), Ok(()));
}

#[test]
fn a_schema_that_is_circular_or_points_outside_harms_nothing() {
    for written in [
        json!({"$ref": "#"}),
        json!({"properties": {"a": {"$ref": "#"}, "b": {"$ref": "#"}}}),
        json!({"properties": {"z": {"$ref": "urn:elsewhere"}}}),
        json!({"type": 5}),
    ] {
        let (schema, sent) = (Schema::new(&written), json!({"a": {}, "z": 1}));
        assert_eq!(schema.check(&folded(&schema, sent.clone())), Ok(()), "{written}");
    }
}
