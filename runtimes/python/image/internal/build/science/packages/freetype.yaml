- name: freetype
  version: 2.13.3
  licences: [LICENSE.TXT, docs/FTL.TXT]
  origins:
    - {debian: pool/main/f/freetype/freetype_2.13.3+dfsg.orig.tar.xz, sha256: 686ec73cbf6783b245dd068a09ce807b729ac0f8a46dd70f7867923c32fdf4de}
  patches:
    - {file: include/freetype/config/ftmodule.h, every: "^FT_USE.* (t1cid|pfr|t42|winfnt|ft_sdf|ft_bitmap_sdf|ft_svg)_.*", put: ""}
    - {file: include/freetype/config/ftoption.h, every: "^#define FT_CONFIG_OPTION_(USE_LZW|USE_ZLIB|SVG|MAC_FONTS)$", put: ""}
  libraries:
    - seconds: 35
      files: ["src/base/ft{base,bbox,bitmap,debug,glyph,init,mm,stroke,system,type1}.c",
              "src/*/{autofit,bdf,cff,pcf,psaux,pshinter,psnames,raster,sfnt,smooth,truetype,type1}.c"]
      include: [freetype/include]
      flags: [-DFT2_BUILD_LIBRARY]
      unwinds: true
