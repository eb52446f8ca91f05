package gateway

// Header carries a program's key. Send it only to the address that the key is for, and follow no redirect.
const Header = "X-Keyward-Gateway-Key"
