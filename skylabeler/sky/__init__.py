"""Sun, Moon, catalogue stars and nights."""
