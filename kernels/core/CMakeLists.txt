rpca_module(core PUBLIC Threads::Threads)
