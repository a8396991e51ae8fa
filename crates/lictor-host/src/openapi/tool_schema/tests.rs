use serde_json::{Value, json};

use super::portable;

/// The body's schema, with the components where its references expect them.
fn in_document(schema: &Value) -> Value {
    let (mut body, components) = portable("shop_order", schema);
    body["components"] = json!({"schemas": components});
    body
}

fn accepts(schema: &Value, arguments: Value) -> bool {
    jsonschema::draft202012::new(&in_document(schema)).unwrap().is_valid(&arguments)
}

#[test]
fn references_resolve_however_they_are_spelled() {
    let schema = json!({
        "$id": "https://shop.example/order",
        "properties": {
            "new": {"$ref": "#/$defs/Count"},
            "old": {"$ref": "#/definitions/a%20count"},
            "sibling": {"$ref": "#/properties/new"},
            "anchored": {"$ref": "#count"},
            "absolute": {"$ref": "https://shop.example/order#/$defs/Count"},
        },
        "$defs": {"Count": {"$anchor": "count", "type": "integer"}},
        "definitions": {"a count": {"type": "integer"}},
    });
    for field in ["new", "old", "sibling", "anchored", "absolute"] {
        assert!(accepts(&schema, json!({field: 1})), "{field}");
        assert!(!accepts(&schema, json!({field: "one"})), "{field}");
    }
}

#[test]
fn a_reference_to_elsewhere_or_to_nothing_is_dropped() {
    let far = json!({"$ref": "https://other.example/schema.json"});
    let schema = json!({"properties": {"far": far, "gone": {"$ref": "#/$defs/Gone"}}});
    assert_eq!(in_document(&schema)["properties"], json!({"far": {}, "gone": {}}));
}

#[test]
fn a_cycle_is_cut_where_it_closes() {
    let node = json!({"properties": {"id": {"type": "integer"}, "next": {"$ref": "#/$defs/Node"}}});
    let schema = json!({"properties": {"head": {"$ref": "#/$defs/Node"}}, "$defs": {"Node": node}});
    assert!(!in_document(&schema)["components"].to_string().contains("$ref"));
    assert!(accepts(&schema, json!({"head": {"id": 1, "next": {"id": 2}}})));
    assert!(!accepts(&schema, json!({"head": {"id": "one"}})));
    assert!(accepts(&json!({"$ref": "#", "allOf": [{"$ref": "#"}]}), json!({})));
}

#[test]
fn a_chain_of_any_length_ends() {
    let mut schema = json!({"properties": {"first": {"$ref": "#/$defs/0"}}});
    for link in 0..20_000 {
        schema["$defs"][link.to_string()] = json!({"$ref": format!("#/$defs/{}", link + 1)});
    }
    assert!(accepts(&schema, json!({"first": 1})));
}

#[test]
fn a_root_of_branches_becomes_one_object() {
    let by =
        |kind: &str| json!({"properties": {"by": {"const": kind}, kind: {}}, "required": [kind]});
    let schema = json!({
        "oneOf": [by("id"), by("name")],
        "allOf": [{"$ref": "#/$defs/Shop"}],
        "$defs": {"Shop": {"properties": {"shop": {"type": "string"}}, "required": ["shop"]}},
    });
    let flat = json!({
        "type": "object",
        "properties": {
            "by": {"anyOf": [{"const": "id"}, {"const": "name"}]},
            "id": {},
            "name": {},
            "shop": {"type": "string"},
        },
        "required": ["shop"],
    });
    assert_eq!(portable("shop_order", &schema).0, flat);
}

#[test]
fn older_and_looser_keywords_keep_their_meaning() {
    let schema = json!({"properties": {
        "note": {"type": ["string", "null"], "examples": ["Yes, I agree."]},
        "pair": {"type": "array", "items": [{"type": "string"}], "additionalItems": false},
        "price": {"type": "number", "minimum": 0, "exclusiveMinimum": true},
        "anything": true,
    }});
    let fields = &in_document(&schema)["properties"];
    assert_eq!(fields["note"], json!({"anyOf": [{"type": "string"}, {"type": "null"}]}));
    assert_eq!(fields["anything"], json!({}));
    assert!(accepts(&schema, json!({"note": null, "pair": ["a"], "price": 1})));
    assert!(!accepts(&schema, json!({"pair": ["a", "b"]})));
    assert!(!accepts(&schema, json!({"price": 0})));
}

#[test]
fn a_default_stays_only_if_it_fits() {
    for (default, stays) in [(json!("a"), true), (json!(""), false), (Value::Null, false)] {
        let name = json!({"type": "string", "minLength": 1, "default": default});
        let body = in_document(&json!({"properties": {"name": name}}));
        assert_eq!(body["properties"]["name"].get("default"), stays.then_some(&default));
    }
}

#[test]
fn fields_that_are_named_like_keywords_stay() {
    let text = json!({"type": "string"});
    let fields = json!({"examples": text, "definitions": text, "type": text, "items": text});
    assert_eq!(in_document(&json!({"properties": fields}))["properties"], fields);
}
