from django.urls import path

from evalsite.campaigns.studying.outside import views

urlpatterns = [
    path("<int:pk>/study/outside/", views.page, name="study-outside"),
    path("<int:pk>/study/outside/panel/", views.save_panel, name="study-panel"),
    path("<int:pk>/study/outside/panel/link/", views.replace_link, name="study-panel-link"),
    path("<int:pk>/study/outside/participants.csv", views.participants, name="study-participants"),
    path("<int:pk>/study/outside/exports/", views.export, name="study-export"),
    path("<int:pk>/study/outside/exports/<int:number>.zip", views.download, name="study-tasks"),
    path("<int:pk>/study/outside/imports/", views.import_file, name="study-import"),
    path("<int:pk>/study/outside/imports/<int:number>/", views.receipt, name="study-receipt"),
    path("<int:pk>/study/outside/imports/<int:number>.csv", views.receipt_rows, name="study-receipt-rows"),
]
