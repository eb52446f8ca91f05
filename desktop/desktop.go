// Package desktop is the shell around the page: the window, its menus, the
// ways in which files reach it, and the settings that keep the web view closed
// to everything but Keyward's own front end.
package desktop

import (
	"context"
	"io/fs"
	"net/http"
	"os"
	"sync"

	"github.com/wailsapp/wails/v2"
	"github.com/wailsapp/wails/v2/pkg/options"
	"github.com/wailsapp/wails/v2/pkg/options/assetserver"
	"github.com/wailsapp/wails/v2/pkg/options/linux"
	"github.com/wailsapp/wails/v2/pkg/options/mac"
	"github.com/wailsapp/wails/v2/pkg/options/windows"

	"keyward/app"
	"keyward/backend/workspace/screen"
	"keyward/desktop/navigation"
	"keyward/desktop/pasteboard"
	"keyward/desktop/software"
	"keyward/desktop/windowclass"
	"keyward/internal/version"
)

// Run shows the window, queues files for it, and returns once it has closed.
func Run(assets fs.FS, icon []byte, files []string) error {
	if err := checkDisplay(); err != nil {
		return err
	}
	a := app.New(pasteboard.System)
	// Without a working directory, paths stay relative and fail when opened.
	workDir, _ := os.Getwd()
	a.RequestOpen(absolutePaths(workDir, files)...)

	software.DrawOnly()
	navigation.Forbid()
	windowclass.Set(screen.OwnClass)
	window := a.Window()
	serving := assetserver.ChainMiddleware(beforeFirstRequest(a.PrepareFirstScreen), withSecurityHeaders)
	return wails.Run(&options.App{
		Title:     "Keyward",
		Width:     1120,
		Height:    740,
		MinWidth:  900,
		MinHeight: 600,
		// Transparent, so that the system's theme shows until the page is painted.
		BackgroundColour: &options.RGBA{},
		Menu:             newMenu(window),
		AssetServer:      &assetserver.Options{Assets: assets, Middleware: serving},
		DragAndDrop:      &options.DragAndDrop{EnableFileDrop: true},
		Logger:           quietLogger{out: os.Stderr},
		ErrorFormatter:   app.FormatError,
		Bind:             a.Services(),

		OnStartup:     a.Startup,
		OnBeforeClose: a.BeforeClose,
		OnShutdown:    func(context.Context) { a.Shutdown() },

		SingleInstanceLock: instanceLock(func(second options.SecondInstanceData) {
			// The second process has refused bad arguments before it gets here.
			args, _ := ParseArgs(second.Args)
			a.RequestOpen(absolutePaths(second.WorkingDirectory, args.Files)...)
			window.Raise()
		}),

		Linux: &linux.Options{
			Icon: icon,
			// The GPU costs start-up time and gives blank windows with some drivers.
			WebviewGpuPolicy: linux.WebviewGpuPolicyNever,
		},
		Mac: &mac.Options{
			About:      &mac.AboutInfo{Title: "Keyward", Message: "Version " + version.Version, Icon: icon},
			OnFileOpen: func(path string) { a.RequestOpen(path) },
		},
		Windows: &windows.Options{Theme: windows.SystemDefault},
	})
}

// beforeFirstRequest is the earliest sign that this instance stays. A second one has handed over and gone by then.
func beforeFirstRequest(do func()) assetserver.Middleware {
	once := sync.OnceFunc(do)
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			once()
			next.ServeHTTP(w, r)
		})
	}
}
