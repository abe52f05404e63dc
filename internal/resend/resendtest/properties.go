package resendtest

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
)

var propertyKey = regexp.MustCompile(`^\w{1,50}$`)

// DeclareProperty adds a contact property of the type "string" or "number".
func (f *Fake) DeclareProperty(key, kind string) { f.locked(func() { f.declare(key, kind) }) }

// Properties returns a contact's, with its last name as last_name.
func (f *Fake) Properties(ref string) map[string]any {
	all := map[string]any{}
	f.actOn(ref, func(c *contact) {
		maps.Copy(all, c.properties)
		if c.lastName != "" {
			all["last_name"] = c.lastName
		}
	})
	return all
}

func (f *Fake) declare(key, kind string) (id string) {
	id = "property-" + key
	f.properties = append(f.properties, object{
		"id": id, "key": key, "type": kind, "fallback_value": nil, "created_at": founded,
	})
	return id
}

// typeOfProperty is nil for one that has not been declared.
func (f *Fake) typeOfProperty(key string) any {
	if i := slices.IndexFunc(f.properties, func(p object) bool { return p["key"] == key }); i >= 0 {
		return f.properties[i]["type"]
	}
	return nil
}

func (f *Fake) listProperties(c *call) reply { return listingOf(f.properties).page(c, shortPage) }

func (f *Fake) createProperty(c *call) reply {
	var body struct{ Key, Type string }
	if refused := decode(c, &body); refused != nil {
		return *refused
	}
	switch {
	case !propertyKey.MatchString(body.Key) || body.Type != "string" && body.Type != "number":
		return invalid("The `key` or the `type` is invalid.").reply()
	case f.typeOfProperty(body.Key) != nil:
		return refusal(http.StatusConflict, "validation_error", "There is already a contact property with this key.")
	}
	return jsonReply(http.StatusCreated, object{"object": "contact_property", "id": f.declare(body.Key, body.Type)})
}

// setProperties merges them into the contact's, unless one is not declared or has another type.
func (f *Fake) setProperties(person *contact, properties object) *reply {
	for key, value := range properties {
		_, isNumber := value.(float64)
		switch kind := f.typeOfProperty(key); {
		case kind == nil:
			return &undeclaredProperty
		case isNumber != (kind == "number"):
			return new(invalid("The property `%s` must be a %s.", key, kind).reply())
		}
	}
	if person.properties == nil && len(properties) > 0 {
		person.properties = object{}
	}
	maps.Copy(person.properties, properties)
	return nil
}
