"""The shop's product table: validation, editing, and import from or export to a price list.

An import passes through these modules in order:

1. `file_reader` decodes a CSV, TSV or xlsx file into records.
2. `sheet` finds the worksheet and its header line.
3. `columns` chooses the item, price and stock columns, with the vocabulary in `headers`.
4. `preview` converts the lines to rows, with `amounts` for numbers and `variants` for names.

`upload` runs these steps for a user's file, and `strict_import` for a pack's. `table` validates
rows, and `inventory` holds one learner's table.

`data_table` reads any other table, such as a pack's orders, with `file_reader`. `column_types`
then converts its columns, with `amounts` for numbers and `dates` for dates.
"""
