package signin

import "testing"

func TestAKeyThatCouldNameNobodyIsRefused(t *testing.T) {
	for who, good := range map[string]bool{
		"*": true, "*@example.com": true, `GROUP:CORP\devs`: true, "sub:https://login.example.com/[1": true,
		"shop": false, "group:": false, "groups:shop": false, "email:ada@example.com": false, "[@example.com": false,
	} {
		if err := checkPeople(who); (err == nil) != good {
			t.Errorf("%s: %v", who, err)
		}
	}
}
