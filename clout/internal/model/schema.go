package model

// SchemaID is the number of a Schema in its Template. Zero accepts any value as it is.
type SchemaID int32

// Base is the built-in type that a data type comes down to.
type Base uint8

// The built-in types.
const (
	BaseAny Base = iota
	BaseNull
	BaseBoolean
	BaseInteger
	BaseFloat
	BaseString
	BaseBytes
	BaseTimestamp
	BaseVersion
	BaseRange
	// BaseScalar is a number with a unit. Schema.Units says which.
	BaseScalar
	BaseList
	BaseMap
	// BaseStruct is a data type with properties.
	BaseStruct
)

// Schema says what a value may be: a data type with all that it inherits, and with what the definition of
// a property, attribute, input or entry adds. Definitions that add nothing should share their type's schema.
type Schema struct {
	// Name is the data type's canonical name.
	Name string
	Base Base

	// Fields are a struct's properties, the inherited ones included.
	Fields []Field
	// Open lets a struct have fields that are not listed, which go unchecked.
	Open bool
	// Key is the schema of a map's keys, and Entry that of a list's or a map's entries.
	Key, Entry SchemaID
	Units      *Units

	// Constraints are calls in the manner of TOSCA 1.x: the value is an unwritten first argument.
	// The arguments of a standard comparison are read by this schema, so "1 GB" may stay a string.
	Constraints []*Value
	// Validations are the boolean expressions of TOSCA 2.0, in which the call "$value" gives the value.
	Validations []*Value
	// Converter names the scriptlet whose "convert" gives the value's final form.
	Converter string

	// Metadata is the definition's, and TypeMetadata the data type's.
	Metadata     map[string]string
	TypeMetadata map[string]string
}

// Field is a property of a data type.
type Field struct {
	Name     string
	Schema   SchemaID
	Required bool
	Default  *Value
	At       Position
}

// Field gives a struct's field by name, or nil.
func (s *Schema) Field(name string) *Field {
	for i := range s.Fields {
		if s.Fields[i].Name == name {
			return &s.Fields[i]
		}
	}
	return nil
}

// AddSchema puts a schema in the table. For a recursive type, add it first and fill it in afterwards.
func (t *Template) AddSchema(added *Schema) SchemaID {
	t.Schemas = append(t.Schemas, added)
	return SchemaID(len(t.Schemas))
}

// Schema gives a schema by number, or nil for zero.
func (t *Template) Schema(id SchemaID) *Schema {
	if id == 0 {
		return nil
	}
	return t.Schemas[id-1]
}

// Units are those of a scalar type.
type Units struct {
	// Canonical is the unit whose factor is 1.
	Canonical string
	// Factors has every unit, with its prefixes spelled out.
	Factors map[string]float64
	// Integer rounds the canonical number to a whole one.
	Integer bool
	// IgnoreCase accepts a unit in any case.
	IgnoreCase bool
}

// StandardUnits gives the units of one of TOSCA 1.x's four scalar-unit types, or nil for another name.
func StandardUnits(name string) *Units {
	switch name {
	case "scalar-unit.size":
		return &Units{Canonical: "B", Factors: multiples("k", "B", 1), Integer: true, IgnoreCase: true}
	case "scalar-unit.time":
		return &Units{Canonical: "s", IgnoreCase: true, Factors: map[string]float64{
			"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 60 * 60, "d": 24 * 60 * 60,
		}}
	case "scalar-unit.frequency":
		return &Units{Canonical: "Hz", IgnoreCase: true, Factors: map[string]float64{"Hz": 1, "kHz": 1e3, "MHz": 1e6, "GHz": 1e9}}
	case "scalar-unit.bitrate":
		factors := multiples("K", "bps", 1)
		for unit, factor := range multiples("K", "Bps", 8) {
			factors[unit] = factor
		}
		return &Units{Canonical: "bps", Factors: factors}
	}
	return nil
}

func multiples(kilo, unit string, factor float64) map[string]float64 {
	factors := map[string]float64{unit: factor}
	for prefix, multiple := range map[string]float64{
		kilo: 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40,
	} {
		factors[prefix+unit] = factor * multiple
	}
	return factors
}
