// Each call runs on GTK's main thread and blocks until it has finished there.

// Returns text for the caller to free, or NULL if the selection is out of reach.
char *pasteboard_read(int primary);
// Returns 0 on failure.
int pasteboard_write(int primary, const char *text);
void pasteboard_withdraw(int primary);
