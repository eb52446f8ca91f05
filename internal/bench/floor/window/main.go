// Window is a Wails app with one static page. It is the floor for the first paint.
package main

import (
	"io"
	"log"
	"net/http"
	"strings"

	"github.com/wailsapp/wails/v2"
	"github.com/wailsapp/wails/v2/pkg/options"
	"github.com/wailsapp/wails/v2/pkg/options/assetserver"
)

func main() {
	page := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, "<html><head></head><body>"+strings.Repeat("<p>A line of text", 30)+"</body></html>")
	})
	if err := wails.Run(&options.App{Width: 1120, Height: 740, AssetServer: &assetserver.Options{Handler: page}}); err != nil {
		log.Fatal(err)
	}
}
