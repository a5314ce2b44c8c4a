package config

import (
	"reflect"
	"slices"
	"time"

	"github.com/tribunal-review/tribunal/internal/review"
)

type object = map[string]any

// Schema returns the JSON Schema of a config file, for editors. That of a
// repository's file holds only the keys that a repository may set.
func Schema(layer Layer) map[string]any {
	properties := object{"version": object{"const": Version, "description": "Version of the file format."}}
	for _, k := range Keys() {
		if k.Policy || layer != Repository {
			properties[k.Name] = k.schema()
		}
	}
	return object{
		"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "tribunal config",
		"type": "object", "properties": properties, "additionalProperties": false,
	}
}

func (k Key) schema() object {
	schema := k.schemaOf(k.field.Type)
	schema["description"] = k.Help
	if k.Default != "" {
		v := reflect.New(k.field.Type).Elem()
		_ = k.set(v, []string{k.Default})
		if schema["default"] = v.Interface(); v.Type() == reflect.TypeFor[time.Duration]() {
			schema["default"] = k.Default
		}
	}
	return schema
}

func (k Key) schemaOf(t reflect.Type) object {
	if t == reflect.TypeFor[time.Duration]() {
		return object{"type": []string{"string", "number"}, "pattern": `^([0-9.]+(ms|s|m|h)?)+$`, "exclusiveMinimum": 0}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return k.schemaOf(t.Elem())
	case reflect.Map:
		return object{"type": "object", "additionalProperties": k.schemaOf(t.Elem())}
	case reflect.Slice:
		return object{"type": []string{"array", "string"}, "items": k.schemaOf(t.Elem())}
	case reflect.Struct:
		properties := object{}
		for _, field := range keysOf(t) {
			properties[field.Name] = field.schema()
		}
		schema := object{"type": "object", "properties": properties, "additionalProperties": false}
		if t == reflect.TypeFor[Command]() {
			schema["type"], schema["required"] = []string{"object", "string"}, []string{"run"}
		}
		return schema
	case reflect.Bool:
		return object{"type": "boolean"}
	case reflect.Int, reflect.Float64:
		schema := object{"type": "number"}
		if t.Kind() == reflect.Int {
			schema["type"] = "integer"
		}
		for tag, keyword := range map[string]string{"min": "minimum", "max": "maximum"} {
			if n, ok := k.bound(tag); ok {
				schema[keyword] = n
			}
		}
		return schema
	}
	if t == reflect.TypeFor[review.Severity]() {
		return object{"enum": slices.Concat(k.Enum, []string{"P0", "P1", "P2", "P3"})}
	}
	if len(k.Enum) > 0 {
		return object{"enum": k.Enum}
	}
	return object{"type": "string"}
}
