// Package navigation keeps the web view on Keyward's own page. A content
// security policy cannot: it does not cover where the page itself may go.
package navigation
