package writes

// exempt are the functions with a site that needs no kill, each with the reason.
var exempt = map[string]string{}
