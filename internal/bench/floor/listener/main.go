// Listener reads an agent once and then waits for requests. It is the floor for an idle daemon.
package main

import (
	"database/sql"
	"fmt"
	"net/http/httptest"
	"os"
	"time"

	"keyward/internal/bench/floor"
)

func main() {
	db := floor.Must(sql.Open("sqlite", "file:"+os.Args[1]+"?mode=ro&immutable=1"))
	floor.Check(db.QueryRow(`SELECT config_json FROM adf_config`).Scan(new(string)))
	floor.Check(db.Close())
	fmt.Println("ready at", httptest.NewServer(nil).URL)
	time.Sleep(time.Minute)
}
