//go:build e2e

package automation

/*
#cgo pkg-config: webkit2gtk-4.1
#include <webkit2/webkit2.h>

static WebKitWebView *existing_view(WebKitAutomationSession *session, gpointer view) { return view; }

static void on_automation_started(WebKitWebContext *context, WebKitAutomationSession *session, gpointer view) {
	WebKitApplicationInfo *info = webkit_application_info_new();
	webkit_application_info_set_name(info, "Keyward");
	webkit_application_info_set_version(info, 1, 0, 0);
	webkit_automation_session_set_application_info(session, info);
	webkit_application_info_unref(info);
	g_signal_connect(session, "create-web-view", G_CALLBACK(existing_view), view);
}

static void on_print(WebKitUserContentManager *manager, WebKitJavascriptResult *message, gpointer view) {
	WebKitPrintOperation *operation = webkit_print_operation_new(view);
	webkit_print_operation_run_dialog(operation, GTK_WINDOW(gtk_widget_get_toplevel(view)));
	g_object_unref(operation);
}

// WebKit ignores window.print under automation. This opens the dialog that it otherwise would.
static void restore_printing(WebKitUserContentManager *manager, GtkWidget *view) {
	WebKitUserScript *script = webkit_user_script_new("window.print = () => webkit.messageHandlers.print.postMessage('')",
		WEBKIT_USER_CONTENT_INJECT_TOP_FRAME, WEBKIT_USER_SCRIPT_INJECT_AT_DOCUMENT_START, NULL, NULL);
	webkit_user_content_manager_add_script(manager, script);
	webkit_user_script_unref(script);
	webkit_user_content_manager_register_script_message_handler(manager, "print");
	g_signal_connect(manager, "script-message-received::print", G_CALLBACK(on_print), view);
}

// Automation can only be switched on as a view is constructed, and Wails has no
// option for it. The linker picks this definition over the one in WebKit.
GtkWidget *webkit_web_view_new_with_user_content_manager(WebKitUserContentManager *manager) {
	WebKitWebContext *context = webkit_web_context_get_default();
	webkit_web_context_set_automation_allowed(context, TRUE);
	GtkWidget *view = g_object_new(WEBKIT_TYPE_WEB_VIEW,
		"user-content-manager", manager,
		"is-controlled-by-automation", TRUE,
		NULL);
	g_signal_connect(context, "automation-started", G_CALLBACK(on_automation_started), view);
	restore_printing(manager, view);
	return view;
}
*/
import "C"
