package assets

import "embed"

// Page holds, in the folder "page", the web page that the ui command serves.
//
//go:embed page
var Page embed.FS
