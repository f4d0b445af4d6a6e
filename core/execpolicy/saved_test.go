package execpolicy

import (
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/appserver/appserver/core/approval"
)

func contentOf(t require.TestingT, store Store) string {
	content, err := os.ReadFile(store.Path)
	require.NoError(t, err)
	return string(content)
}

func TestSavingAndRemovingKeepEveryOtherByte(t *testing.T) {
	home := tempDir(t)
	store := DefaultStore(home)
	const mine = "\ufeff# mine\r\nprefix_rule(['erase'], 'forbidden')\r\nfor p in ['a']:\r\n  prefix_rule([p])\r\nprefix_rule(['b']); x = 1"
	require.NoError(t, os.Mkdir(home+"/rules", 0o755))
	require.NoError(t, os.Symlink(write(t, home+"/dotfiles/rules", mine), store.Path))
	for range 2 {
		require.NoError(t, store.SavePrefix([]string{"npm", "test"}))
		require.NoError(t, store.SaveHost("New.test.", approval.SOCKS5TCP, true))
	}
	assert.Equal(t, mine+"\r\n"+`prefix_rule(pattern=["npm", "test"], decision="allow")`+"\r\n"+
		`network_rule(host="new.test", protocol="socks5_tcp", decision="allow")`+"\r\n", contentOf(t, store))

	saved, err := store.List()
	require.NoError(t, err)
	require.Len(t, saved, 2)
	assert.Equal(t, []string{"npm test", "new.test"}, []string{saved[0].Subject(), saved[1].Subject()})
	require.NoError(t, store.Remove(saved[0].ID))
	require.NoError(t, store.Remove(saved[1].ID))
	assert.ErrorIs(t, store.Remove(saved[0].ID), errNotSaved)
	assert.Equal(t, mine+"\r\n", contentOf(t, Store{home + "/dotfiles/rules"}))
	info, err := os.Stat(store.Path)
	require.NoError(t, err)
	assert.NotZero(t, info.Mode()&0o100, "the mode is kept")
}

func TestWhatIsNotSaved(t *testing.T) {
	store := DefaultStore(tempDir(t))
	assert.ErrorContains(t, store.SavePrefix([]string{"bash", "-c"}), "too broad")
	assert.ErrorContains(t, store.SaveHost("*.test", approval.HTTP, true), "not a host")
	assert.ErrorContains(t, store.SaveHost("a\")\nprefix_rule([\"sh", approval.HTTP, true), "not a host")
	assert.NoFileExists(t, store.Path)

	write(t, store.Path, "prefix_rule(\n")
	assert.ErrorContains(t, store.SavePrefix([]string{"tool"}), "default.rules:")
	require.NoError(t, store.SaveHost("no.test", approval.HTTP, false))
	assert.Equal(t, "refuse", fate(Load(Sources{Files: []string{store.Path}}).Host("no.test", false)))
}

func TestSavedTextStaysText(t *testing.T) {
	store := DefaultStore(tempDir(t))
	rapid.Check(t, func(t *rapid.T) {
		_ = os.Remove(store.Path)
		prefix := []string{"tool", rapid.StringOf(rapid.RuneFrom([]rune("a\"'\\\n\r\t])#{é\u2028\x7f😀"))).Draw(t, "word")}
		require.NoError(t, store.SavePrefix(prefix))
		require.Equal(t, [][]string{prefix}, Load(Sources{Files: []string{store.Path}}).AllowedPrefixes())
	})
}

func TestConcurrentSavesLoseNothing(t *testing.T) {
	store := DefaultStore(tempDir(t))
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() { assert.NoError(t, store.SavePrefix([]string{fmt.Sprint("tool", i)})) })
	}
	group.Wait()
	saved, err := store.List()
	require.NoError(t, err)
	assert.Len(t, saved, 8)
}
