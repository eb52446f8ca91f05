// Package automation, once linked into the app, lets WebKitWebDriver control
// its window. It has code only under the e2e build tag.
package automation
