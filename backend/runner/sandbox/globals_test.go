package sandbox_test

import (
	"context"
	"testing"
)

// The answers are Node 20's.
func TestBufferAndURLAnswerAsNodeDoes(t *testing.T) {
	for _, test := range [][2]string{
		{
			`Buffer.from("user:pä55").toString("base64")`,
			`"dXNlcjpww6Q1NQ=="`,
		},
		{
			`["base64", "base64url", "hex", "latin1", "ascii", "utf8"].map(e => Buffer.from([251, 254, 0, 65]).toString(e))`,
			`["+/4AQQ==","-_4AQQ","fbfe0041","ûþ\u0000A","{~\u0000A","��\u0000A"]`,
		},
		{
			`["-_8AQQ", "+/8A\nQQ==", "QQ==QQ", "QUJDR"].map(s => Buffer.from(s, "base64").toString("hex"))`,
			`["fbff0041","fbff0041","41","414243"]`,
		},
		{
			`[Buffer.from("4a4Bzz4c", "hex").toString(), Buffer.from("\ufeffé").toString().length, Buffer.byteLength("é€")]`,
			`["JK",2,5]`,
		},
		{
			`Buffer.concat([Buffer.from("ab"), new Uint8Array([99]), Buffer.alloc(2, 100), Buffer.from("e")], 4).toString("utf8", 1)`,
			`"bcd"`,
		},
		{
			`(b => (b.slice(1)[0] = 9, [b, Buffer.from(b.toJSON()).equals(b), Buffer.isBuffer(b.slice(1)), ` +
				`Buffer.isBuffer(new Uint8Array(1))]))(Buffer.from([1, 2]))`,
			`[{"type":"Buffer","data":[1,9]},true,true,false]`,
		},
		{
			`["QQ", "Q Q==", "QQ=", "Q", "Q-"].map(s => { try { return atob(s) } catch (e) { return e.name } })`,
			`["A","A","InvalidCharacterError","InvalidCharacterError","InvalidCharacterError"]`,
		},
		{
			`(u => [u.href, u.origin, u.username, u.password, u.host, u.pathname, u.search, u.hash])` +
				`(new URL(" HTTPS://me:p%40ss@API.Example.net:443/a b/../c d?q=é 'x'#top "))`,
			`["https://me:p%40ss@api.example.net/c%20d?q=%C3%A9%20%27x%27#top","https://api.example.net","me","p%40ss","api.example.net",` +
				`"/c%20d","?q=%C3%A9%20%27x%27","#top"]`,
		},
		{
			`["http://a.test", "http://[::1]:8080/x", "mailto:a@b.test", "file:///etc/x", "http://a.test:/"].map(s => new URL(s))`,
			`["http://a.test/","http://[::1]:8080/x","mailto:a@b.test","file:///etc/x","http://a.test/"]`,
		},
		{
			`["../x?y", "//other.test/z", "?only", ""].map(s => new URL(s, "https://a.test/b/c/d?e").href)`,
			`["https://a.test/b/x?y","https://other.test/z","https://a.test/b/c/d?only","https://a.test/b/c/d?e"]`,
		},
		{
			`["", "/path", "http://", "http://a.test:99999", "http://a b.test", "https://a.test"].map(s => URL.canParse(s))`,
			`[false,false,false,false,false,true]`,
		},
		{
			`new URL("https://good.test@evil.test/").hostname`,
			`"evil.test"`,
		},
		{
			`(u => (u.searchParams.set("q", "a b&c=é~"), u.searchParams.append("n", 2), u.searchParams.delete("x"), u.href))` +
				`(new URL("https://a.test/?q=1&x=2&q=3"))`,
			`"https://a.test/?q=a+b%26c%3D%C3%A9%7E&n=2"`,
		},
		{
			`(u => (u.pathname = "v1/a?b", u.port = 8443, u.hostname = "B.test", u.username = "a@b", u.hash = "h", u.search = "k=v#w", ` +
				`[u.href, u.searchParams.get("k")]))(new URL("https://a.test/"))`,
			`["https://a%40b@b.test:8443/v1/a%3Fb?k=v%23w#h","v#w"]`,
		},
		{
			`(p => (p.sort(), [[...p], p.size, p.has("a", "%zz"), p.get("no"), String(p)]))` +
				`(new URLSearchParams("?b=1+2&&a=%zz&c&d=%ff=%C3%A9"))`,
			`[[["a","%zz"],["b","1 2"],["c",""],["d","�=é"]],4,true,null,"a=%25zz&b=1+2&c=&d=%EF%BF%BD%3D%C3%A9"]`,
		},
		{
			`[{a: 1, b: "😀"}, [["a", 1], ["a", 2]], new URLSearchParams("z=1")].map(from => String(new URLSearchParams(from)))`,
			`["a=1&b=%F0%9F%98%80","a=1&a=2","z=1"]`,
		},
	} {
		t.Run("", func(t *testing.T) { wantJSON(t, body("return "+test[0]), nil, test[1]) })
	}
}

func TestAnAddressThatParsersDisagreeOnIsRefused(t *testing.T) {
	wantJSON(t, body(`return ["https://good.test\\@evil.test/", "https:good.test", `+
		`"https://good.test\t.evil.test"].filter(s => URL.canParse(s))`), nil, "[]")
}

func TestALookalikeHostDoesNotPassForAnother(t *testing.T) {
	wantJSON(t, body(`return new URL("https://AP\u0130.example.net/").hostname`), nil, `"apİ.example.net"`)
}

func TestAFetchedBinaryIsABuffer(t *testing.T) {
	host := func(context.Context, string, string) (string, error) {
		return `{"body":"/9g=","_body_encoding":"base64"}`, nil
	}
	wantJSON(t, body(`const {body} = await adf.sys_fetch({}); return [body.length, body.toString("hex"), (await adf.fs_read({})).body]`),
		host, `[2,"ffd8","/9g="]`)
}
