// Package software keeps the window's start from waiting for the graphics driver, which it does not draw with.
package software
