"""Office Open XML, OpenDocument and EPUB. Each is a ZIP, so `archives` recognises it and hands it over."""
