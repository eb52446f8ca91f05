// Cold prints one secret: cold FILE NAME KEYFILE. It is the floor for a new process.
package main

import (
	"crypto/ecdh"
	"os"

	"keyward/internal/bench/floor"
)

func main() {
	key := floor.Must(ecdh.X25519().NewPrivateKey(floor.Must(os.ReadFile(os.Args[3]))))
	floor.Must(os.Stdout.Write(floor.ReadSecret(os.Args[1], os.Args[2], key)))
}
