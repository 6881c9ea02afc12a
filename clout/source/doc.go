// Package source turns a template's source into an immutable tree of files with a digest.
//
// A source is inline text, a file, a folder, an archive, or a URL of a web server, an OCI registry or a git
// repository. The same files give the same [Tree.Digest], however they were packed and wherever they came from.
// A tree is self-contained: whatever reads a template reads only its tree.
package source
