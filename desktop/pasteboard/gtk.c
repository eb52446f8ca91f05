//go:build linux && (production || dev)

#include <gtk/gtk.h>
#include <string.h>

#include "selections.h"

enum { TARGET_TEXT, TARGET_SECRET_HINT };

typedef struct Call {
	void (*run)(struct Call *, GtkClipboard *);
	int primary;
	const char *input;
	char *output;
	gboolean ok;
	GAsyncQueue *finished;
} Call;

static gboolean dispatch(gpointer data) {
	Call *call = data;
	GAsyncQueue *finished = g_async_queue_ref(call->finished);
	call->run(call, gtk_clipboard_get(call->primary ? GDK_SELECTION_PRIMARY : GDK_SELECTION_CLIPBOARD));
	g_async_queue_push(finished, call);
	g_async_queue_unref(finished);
	return G_SOURCE_REMOVE;
}

static void run_on_main_thread(Call *call) {
	call->finished = g_async_queue_new();
	g_idle_add(dispatch, call);
	g_async_queue_pop(call->finished);
	g_async_queue_unref(call->finished);
}

// Wayland tells only the focused program what the clipboard holds.
static gboolean can_see_selections(void) {
	if (!g_str_has_prefix(G_OBJECT_TYPE_NAME(gdk_display_get_default()), "GdkWayland")) {
		return TRUE;
	}
	gboolean focused = FALSE;
	GList *windows = gtk_window_list_toplevels();
	for (GList *window = windows; window != NULL; window = window->next) {
		focused |= gtk_window_is_active(window->data);
	}
	g_list_free(windows);
	return focused;
}

static void read_text(Call *call, GtkClipboard *clipboard) {
	if (can_see_selections()) {
		gchar *text = gtk_clipboard_wait_for_text(clipboard);
		call->output = strdup(text != NULL ? text : "");
		g_free(text);
	}
}

static void supply(GtkClipboard *clipboard, GtkSelectionData *request, guint target, gpointer text) {
	if (target == TARGET_SECRET_HINT) {
		gtk_selection_data_set(request, gtk_selection_data_get_target(request), 8, (const guchar *)"secret", 6);
	} else {
		gtk_selection_data_set_text(request, text, -1);
	}
}

static void discard(GtkClipboard *clipboard, gpointer text) {
	explicit_bzero(text, strlen(text));
	g_free(text);
}

static void write_text(Call *call, GtkClipboard *clipboard) {
	GtkTargetList *list = gtk_target_list_new(NULL, 0);
	gtk_target_list_add_text_targets(list, TARGET_TEXT);
	// Clipboard managers that know this hint keep the text out of their history.
	gtk_target_list_add(list, gdk_atom_intern_static_string("x-kde-passwordManagerHint"), 0, TARGET_SECRET_HINT);
	gint count;
	GtkTargetEntry *targets = gtk_target_table_new_from_list(list, &count);

	gchar *text = g_strdup(call->input);
	call->ok = gtk_clipboard_set_with_data(clipboard, targets, count, supply, discard, text);
	if (!call->ok) {
		discard(clipboard, text);
	}
	gtk_target_table_free(targets, count);
	gtk_target_list_unref(list);
}

static void withdraw(Call *call, GtkClipboard *clipboard) { gtk_clipboard_clear(clipboard); }

char *pasteboard_read(int primary) {
	Call call = {.run = read_text, .primary = primary};
	run_on_main_thread(&call);
	return call.output;
}

int pasteboard_write(int primary, const char *text) {
	Call call = {.run = write_text, .primary = primary, .input = text};
	run_on_main_thread(&call);
	return call.ok;
}

void pasteboard_withdraw(int primary) {
	Call call = {.run = withdraw, .primary = primary};
	run_on_main_thread(&call);
}
