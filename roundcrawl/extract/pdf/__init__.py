"""Reads PDF files. unpdf does the layout, and PDFium says where each line stands, from which the rest is worked out."""
