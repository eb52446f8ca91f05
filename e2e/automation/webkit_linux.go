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
	return view;
}
*/
import "C"
