"""The `tables` stage: joins the grades into a results folder's tables, and describes its study."""
