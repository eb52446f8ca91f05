//go:build linux && (production || dev)

package navigation

/*
#cgo pkg-config: webkit2gtk-4.1
#include <webkit2/webkit2.h>

static gboolean refuse_other_pages(WebKitWebView *view, WebKitPolicyDecision *decision, WebKitPolicyDecisionType type, gpointer unused) {
	if (type == WEBKIT_POLICY_DECISION_TYPE_RESPONSE) {
		return FALSE;
	}
	WebKitNavigationAction *action = webkit_navigation_policy_decision_get_navigation_action(WEBKIT_NAVIGATION_POLICY_DECISION(decision));
	if (g_str_has_prefix(webkit_uri_request_get_uri(webkit_navigation_action_get_request(action)), "wails://wails/")) {
		return FALSE;
	}
	webkit_policy_decision_ignore(decision);
	return TRUE;
}

static void guard_views_in(gpointer widget, gpointer unused) {
	if (WEBKIT_IS_WEB_VIEW(widget)) {
		g_signal_connect(widget, "decide-policy", G_CALLBACK(refuse_other_pages), NULL);
	} else if (GTK_IS_CONTAINER(widget)) {
		gtk_container_foreach(widget, (GtkCallback)guard_views_in, NULL);
	}
}

static gboolean guard_all_windows(gpointer unused) {
	GList *windows = gtk_window_list_toplevels();
	g_list_foreach(windows, guard_views_in, NULL);
	g_list_free(windows);
	return G_SOURCE_REMOVE;
}

static void guard_when_running(void) { g_idle_add(guard_all_windows, NULL); }
*/
import "C"

// Forbid is called before wails.Run. It takes effect as GTK's main loop starts,
// by which time the window has been built.
func Forbid() { C.guard_when_running() }
