// Cold prints one secret: cold FILE NAME KEYFILE. It is the floor for a new process.
package main

import (
	"os"

	"keyward/internal/bench/floor"
)

func main() {
	floor.PrintSecret(os.Args[1], os.Args[2], os.Args[3])
}
