package console

func listsPage(req *request) error {
	for _, item := range req.Sale.Offered() {
		action := req.At("/items/", item.ID)
		req.offer(action, itemForm(item, req.Sale.Currency))
		req.offer(action+"/rules", rulesForm(req.Sale, item))
	}
	for _, group := range req.Sale.Groups {
		req.offer(req.At("/groups/", group.ID), groupForm(group, req.Sale.Zone()))
	}
	return show(req, "lists", "console.itemsAndLists", 0)
}
