package test

import (
	"encoding/json"
	"strings"
	"testing"

	"dibs/internal/tools/client"
	"dibs/test/rig"
)

func TestEveryOperatorRouteIsInTheSpecAndNeedsTheKey(t *testing.T) {
	c := start(t, setup{})
	c.open(1)
	if got := c.get("/openapi.json").Header.Get("Cache-Control"); got != "public, max-age=60" {
		t.Errorf("the document is cached as %q", got)
	}
	spec := decode[struct {
		OpenAPI string
		Paths   map[string]map[string]json.RawMessage
	}](c, c.expect("200", c.get("/openapi.json")))
	if !strings.HasPrefix(spec.OpenAPI, "3.1") || spec.Paths["/v1/sales/{sale}/claims"]["post"] == nil || spec.Paths["/v1/admin/sales"]["post"] == nil {
		t.Fatalf("OpenAPI %s lacks routes", spec.OpenAPI)
	}
	for path, methods := range spec.Paths {
		if !strings.HasPrefix(path, "/v1/admin/") {
			continue
		}
		path = strings.NewReplacer("{sale}", drop, "{item}", "shoe").Replace(path)
		for method := range methods {
			for _, key := range []string{"", rig.AdminKey + "x", bearer("ann")} {
				c.expect("401 unauthorized", c.do(client.Request{Method: strings.ToUpper(method), Path: path, Bearer: key}))
			}
		}
	}
}
