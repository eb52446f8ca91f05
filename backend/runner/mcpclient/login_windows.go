package mcpclient

import (
	"context"
	"os"
)

// systemEnv is what programs need to run at all. os/exec adds SYSTEMROOT.
func systemEnv(home string) []string {
	env := []string{"PATHEXT=" + os.Getenv("PATHEXT"), "COMSPEC=" + os.Getenv("COMSPEC")}
	for _, name := range []string{"USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP"} {
		env = append(env, name+"="+home)
	}
	return env
}

// loginPath is empty, since Windows gives every program the same PATH.
func loginPath(context.Context) string { return "" }
