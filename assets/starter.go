package assets

import _ "embed"

// StarterTemplate is a small working template: a web server behind a Service.
//
//go:embed starter.yaml
var StarterTemplate string
