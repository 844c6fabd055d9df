rpca_tests(pipeline rpca_pipeline rpca_device rpca_io)
