rpca_module(text)
