// Stands in for a file manager: a small window in the screen's top left corner
// from which the URI in argv[1] can be dragged. It prints a line once it shows.
#include <gtk/gtk.h>

static void supply(GtkWidget *source, GdkDragContext *drag, GtkSelectionData *request, guint target, guint time, gpointer uris) {
	gtk_selection_data_set_uris(request, uris);
}

static gboolean announce(GtkWidget *window, GdkEvent *event, gpointer unused) {
	g_print("ready\n");
	return FALSE;
}

int main(int argc, char **argv) {
	gtk_init(NULL, NULL);
	GtkWidget *window = gtk_window_new(GTK_WINDOW_POPUP);
	GtkWidget *source = gtk_button_new_with_label("File");
	gtk_container_add(GTK_CONTAINER(window), source);
	gtk_drag_source_set(source, GDK_BUTTON1_MASK, NULL, 0, GDK_ACTION_COPY);
	gtk_drag_source_add_uri_targets(source);
	g_signal_connect(source, "drag-data-get", G_CALLBACK(supply), argv + 1);
	g_signal_connect(window, "map-event", G_CALLBACK(announce), NULL);
	gtk_window_move(GTK_WINDOW(window), 0, 0);
	gtk_widget_show_all(window);
	gtk_main();
}
