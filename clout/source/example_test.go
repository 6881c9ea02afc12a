package source_test

import (
	"context"
	"fmt"
	"io/fs"
	"log"

	"github.com/calaf-orchestrator/calaf/clout/source"
)

func Example() {
	fetcher := source.NewFetcher(source.Options{})
	tree, err := fetcher.Fetch(context.Background(), source.Request{URL: "testdata/archives/inside-a-top-folder.csar"})
	if err != nil {
		log.Fatal(err)
	}
	types, _ := fs.Glob(tree.FS(), "types/*")
	fmt.Println(tree.Entry(), types)
	fmt.Println(tree.Digest())
	// Output:
	// main.yaml [types/t.yaml]
	// sha256:22f16f4478f84c4283cafadcd93c7d5d2e77a4abe81d7a7ebccbd729a02294f3
}
