package rules

import (
	"fmt"
	"strings"
	"testing"

	"unstick/playbooks"
)

func TestEveryResultIsKnownByNumberNameAndText(t *testing.T) {
	book, err := playbooks.Load()
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range cufileResults {
		forms := []string{fmt.Sprintf("cuFileRead failed: -%d", want.number), "cuFileWrite failed: " + want.text}
		if want.number >= firstCufileCode {
			forms = append(forms, "CU_FILE_"+want.name)
		}
		for _, form := range forms {
			known := false
			for _, signature := range book.Messages {
				if values, matches := groupsIn(form, signature); matches && strings.HasPrefix(signature.ID, codeKind) {
					got, _ := resultIn(values["said"])
					known = known || got == want
				}
			}
			if !known {
				t.Errorf("%q is not taken for %s", form, want.name)
			}
		}
		for cause := range strings.FieldsSeq(want.causes) {
			if book.Cause(cause) == nil && book.Cause("gds."+cause) == nil {
				t.Errorf("%s: unknown cause %s", want.name, cause)
			}
		}
	}
}
