// Linked is the cold floor with the libraries that Keyward must have, which it
// never calls. What it takes beyond that floor is the price of starting them.
package main

import (
	"fmt"
	"os"

	esbuild "github.com/evanw/esbuild/pkg/api"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tyler-smith/go-bip39"
	"github.com/zalando/go-keyring"
	"modernc.org/quickjs"

	"keyward/internal/bench/floor"
)

func main() {
	if len(os.Args) == 1 { // so that the linker keeps them
		fmt.Println([]any{bip39.NewMnemonic, keyring.Get, quickjs.NewVM, esbuild.Transform, mcp.NewClient, (*mcp.Client).Connect})
		return
	}
	floor.PrintSecret(os.Args[1], os.Args[2], os.Args[3])
}
