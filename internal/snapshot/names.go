package snapshot

import (
	"path"
	"strings"
)

// Each list is of words between spaces.
const (
	lockfileNames = " .terraform.lock.hcl Brewfile.lock.json Cargo.lock Cartfile.resolved Chart.lock Gemfile.lock Gopkg.lock MODULE.bazel.lock" +
		" Manifest.toml Package.resolved Pipfile.lock Podfile.lock bun.lock bun.lockb cabal.project.freeze composer.lock conan.lock deno.lock" +
		" flake.lock glide.lock go.sum go.work.sum gradle.lockfile mix.lock npm-shrinkwrap.json package-lock.json packages.lock.json" +
		" paket.lock pdm.lock pixi.lock pnpm-lock.yaml poetry.lock pubspec.lock renv.lock shard.lock stack.yaml.lock uv.lock yarn.lock "

	vendorFolders = " vendor node_modules third_party third-party bower_components Pods site-packages "

	generatedEndings = " .min.js .min.mjs .min.css .js.map .mjs.map .css.map .pb.go .pb.gw.go .pb.cc .pb.h _pb2.py _pb2.pyi _pb2_grpc.py" +
		" _pb.js _pb.d.ts .g.dart .freezed.dart .g.cs .Designer.cs "

	binaryExtensions = " .7z .a .avi .avif .bin .bmp .bz2 .class .dat .db .dll .docx .dylib .eot .exe .flac .gif .gz .ico .icns .jar .jpeg .jpg .mov .mp3 .mp4 .o" +
		" .ogg .otf .parquet .pdf .png .pptx .psd .pyc .so .sqlite .tar .tgz .tif .tiff .ttf .wasm .wav .webm .webp .whl .woff .woff2 .xlsx .xz .zip .zst "

	sourceExtensions = " .bash .bat .c .cc .cjs .clj .cmd .cpp .cs .css .cxx .dart .erl .ex .exs .go .gradle .groovy .h .hpp .hs .html .java .js .jsx" +
		" .kt .kts .lua .m .mjs .mm .php .pl .ps1 .py .r .rb .rs .scala .sh .sql .svelte .swift .tf .toml .ts .tsx .vue .yaml .yml .zig .zsh "
)

func listed(list, word string) bool {
	return word != "" && !strings.Contains(word, " ") && strings.Contains(list, " "+word+" ")
}

func hasBinaryName(name string) bool {
	return listed(binaryExtensions, strings.ToLower(path.Ext(name)))
}

func hasSourceName(name string) bool {
	return listed(sourceExtensions, strings.ToLower(path.Ext(name))) || listed(" Dockerfile Makefile package.json ", path.Base(name))
}

func hasGeneratedName(base string) bool {
	for ending := range strings.FieldsSeq(generatedEndings) {
		if strings.HasSuffix(base, ending) {
			return true
		}
	}
	return strings.HasPrefix(base, "zz_generated")
}
