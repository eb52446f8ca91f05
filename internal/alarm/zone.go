package alarm

import (
	"os"
	"time"
)

// Zone is this computer's time zone now. Go reads it once, and so would miss a journey made while the program runs.
func Zone() *time.Location {
	if _, fixed := os.LookupEnv("TZ"); !fixed {
		data, _ := os.ReadFile("/etc/localtime") // Windows has none
		if zone, err := time.LoadLocationFromTZData("Local", data); err == nil {
			return zone
		}
	}
	return time.Local
}

// Now is the wall clock, in that zone.
func Now() time.Time { return time.Now().In(Zone()) }
